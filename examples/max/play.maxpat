{
  "patcher": {
    "fileversion": 1,
    "appversion": {"major": 8, "minor": 0, "revision": 0, "architecture": "x64", "modernui": 1},
    "classnamespace": "box",
    "rect": [80, 80, 700, 470],
    "boxes": [
      {"box": {"id": "obj-1", "maxclass": "comment", "text": "Point the device up for a higher note, and turn it faster for a louder one. Start motiond, or make demo, and click the speaker. Not yet run in Max.", "numinlets": 1, "numoutlets": 0, "patching_rect": [20, 15, 560, 34]}},
      {"box": {"id": "obj-2", "maxclass": "newobj", "text": "udpreceive 9000", "numinlets": 1, "numoutlets": 1, "outlettype": [""], "patching_rect": [20, 70, 110, 22]}},
      {"box": {"id": "obj-3", "maxclass": "newobj", "text": "route /comote/v3/0/aim /comote/v3/0/gyroscope", "numinlets": 3, "numoutlets": 3, "outlettype": ["", "", ""], "patching_rect": [20, 110, 300, 22]}},
      {"box": {"id": "obj-4", "maxclass": "comment", "text": "For another device, paste its addresses from the dashboard.", "numinlets": 1, "numoutlets": 0, "patching_rect": [330, 110, 340, 20]}},
      {"box": {"id": "obj-5", "maxclass": "newobj", "text": "unpack f f", "numinlets": 1, "numoutlets": 2, "outlettype": ["float", "float"], "patching_rect": [20, 160, 80, 22]}},
      {"box": {"id": "obj-6", "maxclass": "flonum", "numinlets": 1, "numoutlets": 2, "outlettype": ["", "bang"], "patching_rect": [20, 195, 60, 22]}},
      {"box": {"id": "obj-7", "maxclass": "newobj", "text": "expr int(66 + $f1 / 5.)", "numinlets": 1, "numoutlets": 1, "outlettype": [""], "patching_rect": [20, 230, 135, 22]}},
      {"box": {"id": "obj-8", "maxclass": "newobj", "text": "mtof", "numinlets": 1, "numoutlets": 1, "outlettype": [""], "patching_rect": [20, 265, 40, 22]}},
      {"box": {"id": "obj-9", "maxclass": "newobj", "text": "cycle~", "numinlets": 2, "numoutlets": 1, "outlettype": ["signal"], "patching_rect": [20, 300, 50, 22]}},
      {"box": {"id": "obj-10", "maxclass": "newobj", "text": "unpack f f f", "numinlets": 1, "numoutlets": 3, "outlettype": ["float", "float", "float"], "patching_rect": [200, 160, 90, 22]}},
      {"box": {"id": "obj-11", "maxclass": "newobj", "text": "expr min(sqrt($f1*$f1 + $f2*$f2 + $f3*$f3) / 20.\\, 0.25)", "numinlets": 3, "numoutlets": 1, "outlettype": [""], "patching_rect": [200, 195, 330, 22]}},
      {"box": {"id": "obj-12", "maxclass": "message", "text": "$1 30 $1 200 0. 300", "numinlets": 2, "numoutlets": 1, "outlettype": [""], "patching_rect": [200, 265, 130, 22]}},
      {"box": {"id": "obj-13", "maxclass": "comment", "text": "fades out if the device goes silent", "numinlets": 1, "numoutlets": 0, "patching_rect": [340, 265, 220, 20]}},
      {"box": {"id": "obj-14", "maxclass": "newobj", "text": "line~", "numinlets": 2, "numoutlets": 2, "outlettype": ["signal", "bang"], "patching_rect": [200, 300, 50, 22]}},
      {"box": {"id": "obj-15", "maxclass": "newobj", "text": "*~", "numinlets": 2, "numoutlets": 1, "outlettype": ["signal"], "patching_rect": [20, 345, 50, 22]}},
      {"box": {"id": "obj-16", "maxclass": "ezdac~", "numinlets": 2, "numoutlets": 0, "patching_rect": [20, 390, 45, 45]}}
    ],
    "lines": [
      {"patchline": {"source": ["obj-2", 0], "destination": ["obj-3", 0]}},
      {"patchline": {"source": ["obj-3", 0], "destination": ["obj-5", 0]}},
      {"patchline": {"source": ["obj-5", 1], "destination": ["obj-6", 0]}},
      {"patchline": {"source": ["obj-6", 0], "destination": ["obj-7", 0]}},
      {"patchline": {"source": ["obj-7", 0], "destination": ["obj-8", 0]}},
      {"patchline": {"source": ["obj-8", 0], "destination": ["obj-9", 0]}},
      {"patchline": {"source": ["obj-3", 1], "destination": ["obj-10", 0]}},
      {"patchline": {"source": ["obj-10", 0], "destination": ["obj-11", 0]}},
      {"patchline": {"source": ["obj-10", 1], "destination": ["obj-11", 1]}},
      {"patchline": {"source": ["obj-10", 2], "destination": ["obj-11", 2]}},
      {"patchline": {"source": ["obj-11", 0], "destination": ["obj-12", 0]}},
      {"patchline": {"source": ["obj-12", 0], "destination": ["obj-14", 0]}},
      {"patchline": {"source": ["obj-9", 0], "destination": ["obj-15", 0]}},
      {"patchline": {"source": ["obj-14", 0], "destination": ["obj-15", 1]}},
      {"patchline": {"source": ["obj-15", 0], "destination": ["obj-16", 0]}},
      {"patchline": {"source": ["obj-15", 0], "destination": ["obj-16", 1]}}
    ]
  }
}
