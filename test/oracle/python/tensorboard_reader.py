"""Prints what TensorBoard's reader finds in a folder of event files."""

import json
import sys

import tensorboard
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

events = EventAccumulator(sys.argv[1]).Reload()


def series(plugin: str, convert) -> dict:
    return {
        tag: [
            [event.step, convert(make_ndarray(event.tensor_proto).item()), event.wall_time]
            for event in events.Tensors(tag)
        ]
        for tag in sorted(events.PluginTagToContent(plugin))
    }


found = {"scalars": series("scalars", float), "text": series("text", bytes.decode)}
print(json.dumps({"tensorboard": tensorboard.__version__, **found}))
