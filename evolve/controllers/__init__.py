"""Controllers as a search sees them: a genome that drives, and how it is drawn and written."""

from ...base.table import PartTable

CONTROLLERS = PartTable(
    "controller",
    {
        "spiking": f"{__name__}.spiking:SpikingController",
        "srm": f"{__name__}.srm:ResponseController",
    },
)
