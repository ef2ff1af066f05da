"""Builds a TouchDesigner network in which a device paints with light. Not yet run in TouchDesigner.

Drag this file into a network, right-click the Text DAT that appears, and choose Run Script.
Then look at /project1/motiond/out.
"""
import json
import urllib.request

MOTIOND = 'http://localhost:8901'
PORT = 9001  # an OSC In CHOP needs a port to itself
DEVICE = 'comote/v3/0'  # the start of its addresses, as on the dashboard

# Asks motiond for a destination, which it remembers. In the split shape each value has an address of its own, so
# channels get names such as comote/v3/0/aim/x.
for key, value in {'to': f'127.0.0.1:{PORT}', 'shape': 'split', 'streams': 'aim, gravity, intensity'}.items():
    change = json.dumps({'key': f'output touchdesigner.{key}', 'value': value}).encode()
    request = urllib.request.Request(f'{MOTIOND}/api/set', change, {'Content-Type': 'application/json'})
    urllib.request.urlopen(request, timeout=2).close()

network = op('/project1').create(baseCOMP, 'motiond')


def add(kind, name, column, row, inputs=(), **parameters):
    node = network.create(kind, name)
    node.nodeX, node.nodeY = 200 * column, -150 * row
    node.viewer = True
    for index, source in enumerate(inputs):
        node.inputConnectors[index].connect(source)
    for parameter, setting in parameters.items():
        setattr(node.par, parameter, setting)
    return node


def channel(name):
    """An expression for one of the device's values, which is 0 until it has been heard."""
    return f"(op('{sensors.path}')['{DEVICE}/{name}'] or 0)"


sensors = add(oscinCHOP, 'sensors', 0, 0, port=PORT)

# The brush goes where the device points, and swells as it is shaken.
brush = add(circleTOP, 'brush', 0, 1, resolutionw=720, resolutionh=720)
brush.par.centerx.expr = f"{channel('aim/x')} / 360"
brush.par.centery.expr = f"{channel('aim/y')} / 180"
brush.par.radiusx.expr = brush.par.radiusy.expr = f"0.01 + min({channel('intensity/norm')} / 200, 0.05)"

# Each picture is laid over a fainter copy of the last.
last = add(feedbackTOP, 'last', 1, 2, [brush])
fainter = add(levelTOP, 'fainter', 2, 2, [last], opacity=0.98)
trail = add(overTOP, 'trail', 3, 1, [brush, fainter])
last.par.top = trail.name
add(outTOP, 'out', 4, 1, [trail])
