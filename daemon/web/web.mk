# The bundles in vendor/ are committed, so that building the daemon needs neither Node.js nor a network.
.PHONY: vendor
VENDOR := daemon/web/vendor

# Each NAME.d.ts there lists what the pages use of a library: it gives them its types, and is the entry of its bundle.
vendor: node_modules/.package-lock.json ## Rebuild the pages' libraries at the versions in package.json
	set -e; for name in three uplot; do \
		npx esbuild --bundle --minify --format=esm --legal-comments=none --log-level=warning \
			--banner:js="/* $$name $$(node -p "require('./node_modules/$$name/package.json').version"), MIT licence: /vendor/$$name.LICENSE */" \
			--outfile=$(VENDOR)/$$name.js < $(VENDOR)/$$name.d.ts; \
		cp node_modules/$$name/LICENSE $(VENDOR)/$$name.LICENSE; \
	done
	cp node_modules/uplot/dist/uPlot.min.css $(VENDOR)/uplot.css
