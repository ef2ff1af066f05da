# Installing, and the Debian package.
PREFIX ?= /usr/local
SYSTEM_WIDE = $(filter /usr /usr/local,$(PREFIX:%/=%))
SYSCONFDIR ?= $(if $(SYSTEM_WIDE),/etc,$(PREFIX)/etc)

ROOT = $(DESTDIR)$(PREFIX)
SETTINGS = $(DESTDIR)$(SYSCONFDIR)/motiond.conf
SYSTEM_UNITS = $(ROOT)/lib/systemd/system
USER_UNITS = $(ROOT)/$(if $(SYSTEM_WIDE),lib,share)/systemd/user
MANUALS = $(ROOT)/share/man/man1
DOCS = $(ROOT)/share/doc/motiond
# Copies a file with the paths of this installation in it.
relocate = sed -e 's|/usr/bin/|$(PREFIX)/bin/|g' -e 's|/usr/share/doc/|$(PREFIX)/share/doc/|g' \
	-e 's|/etc/motiond|$(SYSCONFDIR)/motiond|g' -e 's|@VERSION@|$(VERSION)|' $(1) >"$(2)/$(notdir $(1))"

.PHONY: install uninstall deb

install: $(BUILD)/motiond ## Install under PREFIX (/usr/local), staged in DESTDIR if given
	umask 022 && mkdir -p "$(ROOT)/bin" "$(SYSTEM_UNITS)" "$(USER_UNITS)" "$(MANUALS)" "$(DOCS)" "$(DESTDIR)$(SYSCONFDIR)"
	install -m 755 $< "$(ROOT)/bin/motiond"
	umask 022 && $(call relocate,systemd/motiond.service,$(SYSTEM_UNITS))
	umask 022 && $(call relocate,systemd/user/motiond.service,$(USER_UNITS))
	umask 022 && $(call relocate,systemd/motiond.1,$(MANUALS))
	cp -R $(wildcard README.md CHANGELOG.md LICENSE docs examples) config/motiond.conf config/rigs "$(DOCS)"
	chmod -R u=rwX,go=rX "$(DOCS)"
	test -e "$(SETTINGS)" || test -L "$(SETTINGS)" || install -m 644 config/motiond.conf "$(SETTINGS)"

uninstall: ## Remove what install put there, but a settings file that was edited
	if cmp -s "$(DOCS)/motiond.conf" "$(SETTINGS)"; then rm "$(SETTINGS)"; fi
	rm -f "$(ROOT)/bin/motiond" "$(SYSTEM_UNITS)/motiond.service" "$(USER_UNITS)/motiond.service" "$(MANUALS)/motiond.1"
	rm -rf "$(DOCS)"

deb: $(BUILD)/motiond ## Build a Debian package in the build folder
	rm -rf $(BUILD)/deb
	$(MAKE) --silent install DESTDIR=$(BUILD)/deb/debian/motiond PREFIX=/usr SYSCONFDIR=/etc
	systemd/deb/pack.sh $(BUILD)/deb $(VERSION)
	@ls $(BUILD)/motiond_$(VERSION)_*.deb
