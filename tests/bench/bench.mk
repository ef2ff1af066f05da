# docs/speed.md explains these. ONLY=text runs the rows whose name holds that text.
BENCH := $(BUILD)/tests/bench
FILTER_BENCHES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/filters/*.c))
.PHONY: bench bench-wide bench-filters

$(BENCH)/load/load: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/load/*.c)) $(CORE)
	@$(LINK) $^ $(LDLIBS) -o $@

$(FILTER_BENCHES) $(BENCH)/peer/relay: %: %.o $(CORE)
	@$(LINK) $^ $(LDLIBS) -o $@

$(BENCH)/turns.so: tests/bench/turns.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC $< -o $@

bench: ## Measure motiond beside a Node.js bridge and a bare relay
bench-wide: $(BENCH)/turns.so ## Measure every other feature, and how long each holds live frames up
bench bench-wide: $(BUILD)/motiond $(BENCH)/load/load $(BENCH)/peer/relay node_modules/.package-lock.json
	@MOTIOND=$(abspath $<) node tests/bench/$(if $(filter bench,$@),targets,wide).js

bench-filters: $(FILTER_BENCHES) ## Time the orientation filter, the stroke model and the IK solver
	@set -e; for bench in $^; do $$bench; done
