.PHONY: body-accuracy
body-accuracy: $(BUILD)/motiond node_modules/.package-lock.json ## Score a rig with five sensors against the simulated dancer
	node tests/bench/body.js $<
