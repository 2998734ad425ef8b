"""Controllers that exist as software alone, and the codes between values and spikes."""
