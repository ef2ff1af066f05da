FILTER_BENCHES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/stroke.c tests/bench/ik.c))
.PHONY: bench-filters

$(FILTER_BENCHES): %: %.o $(CORE)
	@$(LINK) $^ $(LDLIBS) -o $@

bench-filters: $(FILTER_BENCHES) ## Time the stroke model, the look-ahead and the IK solver
	@set -e; for bench in $^; do $$bench; done
