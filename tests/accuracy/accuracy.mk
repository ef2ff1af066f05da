.PHONY: accuracy bench-motion

accuracy: export MOTIOND = $(abspath $(BUILD)/motiond)
accuracy: $(BUILD)/motiond node_modules/.package-lock.json ## Score gravity and orientation on real motion, with plots
	@node tests/accuracy/report.js $(BUILD)/accuracy
	@set -e; for script in $(wildcard tests/accuracy/lookahead.js); do echo; node $$script; done

$(BUILD)/tests/bench/motion: %: %.o $(CORE)
	@$(LINK) $^ $(LDLIBS) -o $@

bench-motion: $(BUILD)/tests/bench/motion ## Time the clock and the orientation filter
	@$<
