"""A kind of robot, checked, with its sensors laid out for the kernels."""

import math

import numpy as np

from ...base.errors import InputError
from ...base.kernel import Record
from ..networks.lanes import LANES
from . import sensor_settings as keys
from .arcs import cos_and_sin
from .loop import Ports, Values
from .rays import FAN, SPARE
from .scene import MOST_RAYS, Floats, Indices
from .sensing import KINDS, SENSOR
from .settings import RobotSettings

MOST_STRIDE, SPEED_OF_SOUND = 1000, 343.0
_STEEPEST = 89.99
# Rays are laid out by group. Sectors use only the directions of theirs.
_GROUPS = (("infrared", "range", "whisker"), ("sonar", "camera", "eye"), ("sectors",))


class Kind:
    """``name`` is its table's, and ``names`` are those of all that its sensors might see."""

    def __init__(self, name: str, robot: RobotSettings, names: list[str]) -> None:
        self.name, self.robot, self.stride = name, robot, robot.top_speed * robot.step
        self.axle = robot.axle or robot.diameter
        self.battery = max(1, min(round((robot.battery or 0) / robot.step), 1 << 30))
        self.battery *= bool(robot.battery)
        if self.axle > robot.diameter:
            raise InputError(
                f"{name}.axle is wider than the robot; make it at most {robot.diameter:g} m"
            )
        if self.stride > MOST_STRIDE * self.axle:
            raise InputError(
                f"{name}.top_speed goes {self.stride:g} m in a step, which is over "
                f"{MOST_STRIDE:,} times the axle; lower it, or {name}.step"
            )
        if sum(max(_rays_of(each), len(_parts_of(each))) for each in robot.sensors) > MOST_RAYS:
            raise InputError(f"{name}.sensors have over {MOST_RAYS:,} rays and pixels; give fewer")
        self.fans, self.sensors = np.zeros(1, FAN), np.zeros(len(robot.sensors), SENSOR)
        self.eyes = [sensor for sensor in robot.sensors if isinstance(sensor, keys.Eye)]
        self._lay_rays()
        self.ports = self._lay_readings()
        for number, sensor in enumerate(robot.sensors):
            self._fill(self.sensors[number], sensor, f"{name}.sensors[{number}]", names)
        placings = [(eye.angle, eye.elevation, eye.view) for eye in self.eyes]
        self.usual_aims = self.aims(np.reshape(placings, (1, -1, 3)))

    @property
    def fan(self) -> Record:
        return self.fans[0]

    def columns(self, *kinds: str) -> Indices:
        """Return the readings of the sensors of these kinds, of which a task needs at least one."""
        found = np.flatnonzero([kind in kinds for kind in self._kinds])
        if not len(found):
            wanted = " or ".join(f"'{kind}'" for kind in kinds)
            raise InputError(
                f"{self.name}.sensors have none of the kind {wanted}, which the task needs; add one"
            )
        return found

    def aims(self, placings: Floats) -> Values:
        """Turn (robots, eyes, 3) of azimuth, elevation and acceptance into the eyes' rays."""
        if not self.eyes:
            return np.zeros((len(placings), 0, 3), np.float32)
        owners = np.repeat(np.arange(len(self.eyes)), [eye.grid for eye in self.eyes])
        azimuth, elevation, view = np.moveaxis(placings[:, owners], -1, 0)
        offsets = view * np.concatenate([_spread(eye.grid) for eye in self.eyes])
        run, rise = cos_and_sin(np.clip(elevation + offsets, -_STEEPEST, _STEEPEST))
        aims = np.stack([*cos_and_sin(azimuth + offsets), rise / run], axis=-1)
        return np.ascontiguousarray(aims, np.float32)

    def _lay_rays(self) -> None:
        fan, ray, ends = self.fan, 0, list[int]()
        for group in _GROUPS:
            for kind in group:
                if kind == "eye":
                    fan["first_eye_ray"] = ray
                for row, sensor in zip(self.sensors, self.robot.sensors, strict=True):
                    if sensor.kind == kind:
                        row["first"] = ray
                        row["last"] = ray = self._lay_sensor(sensor, ray)
            ends.append(ray := min(-(-ray // LANES) * LANES, SPARE))
        fan["short_rays"], fan["rays"], _ = ends

    def _lay_sensor(self, sensor: keys.Sensor, ray: int) -> int:
        assert isinstance(sensor, keys.OnRim | keys.Camera | keys.Eye | keys.Sectors)
        fan, facing, out, mount = self.fan, math.radians(sensor.angle), 0.0, 0.0
        if isinstance(sensor, keys.OnRim):
            out = self.robot.diameter / 2
            mount = facing if sensor.mount is None else math.radians(sensor.mount)
            fan["farthest"] = max(fan["farthest"], sensor.reach * (sensor.kind in _GROUPS[0]))
        for offset in _spread(_rays_of(sensor)):
            angle = facing + math.radians(sensor.view) * offset
            fan["own_x"][ray], fan["own_y"][ray] = out * math.cos(mount), out * math.sin(mount)
            fan["own_cos"][ray], fan["own_sin"][ray] = math.cos(angle), math.sin(angle)
            ray += 1
        return ray

    def _lay_readings(self) -> Ports:
        names, ranges, self._kinds = list[str](), list[tuple[float, float]](), list[str]()
        for number, sensor in enumerate(self.robot.sensors):
            self.sensors["column"][number] = len(names)
            top = 2 * sensor.reach / SPEED_OF_SOUND if isinstance(sensor, keys.Sonar) else 1.0
            for part in _parts_of(sensor):
                self.fan["noise"][len(names)] = sensor.noise * self.robot.noise_scale
                names.append(f"{sensor.kind}{number}{part}")
                ranges.append((0.0, top))
                self._kinds.append(sensor.kind)
        self.fan["sees_light"] = "light" in self._kinds
        units = tuple(ranges) if "sonar" in self._kinds else None
        return Ports(sensors=tuple(names), motors=("left", "right"), ranges=units)

    def _fill(self, row: Record, sensor: keys.Sensor, key: str, names: list[str]) -> None:
        facing, edge = math.radians(getattr(sensor, "angle", 0)), getattr(sensor, "view", 0) / 2
        row["kind"] = KINDS.index(sensor.kind)
        row["reach"] = getattr(sensor, "reach", None) or math.inf
        if isinstance(sensor, keys.Sectors | keys.Bearing):
            row["sees"] = names.index(sensor.sees)
        match sensor:
            case keys.Infrared():
                rays, near = slice(row["first"], row["last"]), sensor.near or sensor.reach / 4
                if (faintest := np.square(np.float32(near) / row["reach"])) >= 1:
                    raise InputError(f"{key}.near must be less than its reach, {sensor.reach:g} m")
                self.fan["near"][rays], self.fan["reach"][rays] = near, sensor.reach
                self.fan["faintest"][rays], self.fan["infrared_rays"] = faintest, row["last"]
                row["brightest"] = (1 - faintest) * sensor.rays
            case keys.Sonar():
                edge, row["bounces"] = sensor.glance, sensor.bounces
                row["dropout"] = sensor.dropout * self.robot.noise_scale
            case keys.Camera():
                row["option"] = sensor.filter == "laplace"
            case keys.Eye():
                height = self.robot.diameter / 2 if sensor.height is None else sensor.height
                row["height"], row["option"] = height, sensor.round
            case keys.Sectors():
                edge /= sensor.pixels
            case keys.Bearing():
                row["option"] = sensor.form == "vector"
            case keys.Battery() if not self.battery:
                raise InputError(f"{key}.kind reads a battery; give {self.name}.battery in seconds")
        row["cos"], row["sin"] = math.cos(facing), math.sin(facing)
        row["edge_cos"], row["edge_sin"] = (
            math.cos(math.radians(edge)),
            math.sin(math.radians(edge)),
        )


def _spread(count: int) -> Floats:
    return 0.5 - (np.arange(count) + 0.5) / count


def _rays_of(sensor: keys.Sensor) -> int:
    return sum(getattr(sensor, name, 0) for name in ("rays", "pixels", "grid"))


def _parts_of(sensor: keys.Sensor) -> list[str]:
    if isinstance(sensor, keys.Camera | keys.Sectors):
        return [f"_{pixel}" for pixel in range(sensor.pixels)]
    return ["_ahead", "_left"] if isinstance(sensor, keys.Bearing) else [""]
