.PHONY: accuracy accuracy-body

accuracy accuracy-body: export MOTIOND = $(abspath $(BUILD)/motiond)
accuracy: $(BUILD)/motiond node_modules/.package-lock.json ## Score gravity, orientation and the look-ahead on real motion
	@node tests/accuracy/report.js $(BUILD)/accuracy
	@echo
	@node tests/accuracy/lookahead.js

accuracy-body: $(BUILD)/motiond node_modules/.package-lock.json ## Score a rig with five sensors against the simulated dancer
	@node tests/accuracy/body.js $<
