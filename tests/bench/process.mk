.PHONY: bench-process
bench-process: $(BUILD)/motiond node_modules/.package-lock.json ## Time motiond process beside a Node.js script
	node tests/bench/process.js $<
