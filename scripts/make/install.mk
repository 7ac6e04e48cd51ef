# SPDX-License-Identifier: GPL-2.0
# The manual, installation and packages.

# Not every shell expands PREFIX=~/.local, and the recipes quote their paths.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
# What "make install" installs; it may be $(BUILD)/static/rdmatrace.
COMMAND := $(BUILD)/bin/rdmatrace
RST2MAN ?= rst2man
SPHINX ?= sphinx-build

man_pages := $(patsubst Documentation/man/%.rst,$(BUILD)/man/%.1,$(wildcard Documentation/man/*.rst))
completion := tools/rdmatrace/completion.bash

.PHONY: man docs install-command uninstall-command install-dkms deb rpm check-install
install: install-command
uninstall: uninstall-command

man: $(man_pages)

$(BUILD)/man/%.1: Documentation/man/%.rst $(wildcard Documentation/man/*.inc)
	$(call say,MAN,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(RST2MAN) --halt=warning $< $@

docs: man
	$(call say,SPHINX,$(BUILD)/docs/index.html)
	$(Q)$(SPHINX) -q -E -W --keep-going -b html -d $(BUILD)/doctrees \
		-D version=$(VERSION) -D release=$(VERSION) Documentation $(BUILD)/docs

install-command: $(COMMAND) man
	$(call say,INSTALL,$(DESTDIR)$(BINDIR)/rdmatrace)
	$(Q)install -D -t '$(DESTDIR)$(BINDIR)' $(COMMAND)
	$(Q)install -D -m644 -t '$(DESTDIR)$(MANDIR)/man1' $(man_pages)
	$(Q)install -D -m644 $(completion) '$(DESTDIR)$(COMPLETIONDIR)/rdmatrace'

uninstall-command:
	$(call say,REMOVE,$(DESTDIR)$(BINDIR)/rdmatrace)
	$(Q)rm -f '$(DESTDIR)$(BINDIR)/rdmatrace' '$(DESTDIR)$(COMPLETIONDIR)/rdmatrace' \
		$(patsubst $(BUILD)/man/%,'$(DESTDIR)$(MANDIR)/man1/%',$(man_pages))

# For debian/rules. DKMS looks in /usr whatever the prefix.
install-dkms:
	$(Q)scripts/dkms/stage '$(DESTDIR)' $(VERSION) rpcrdma xprtrdma rpcrdma
	$(Q)scripts/dkms/stage '$(DESTDIR)' $(VERSION) rnbd 'rnbd rtrs' \
		'rtrs-core rtrs-client rtrs-server rnbd-client rnbd-server'
	$(Q)scripts/dkms/stage '$(DESTDIR)' $(VERSION) nvme 'nvme-rdma nvmet-rdma' 'nvme-rdma nvmet-rdma'

# dpkg builds in the source tree and writes beside it, so it gets a copy.
deb:
	$(Q)scripts/deps build package
	$(Q)rm -rf $(BUILD)/deb $(BUILD)/deb-source
	$(Q)mkdir -p $(BUILD)/deb $(BUILD)/deb-source/rdmatrace
	$(Q)cp -a $(filter-out $(BUILD),$(wildcard *)) $(BUILD)/deb-source/rdmatrace
	$(Q)cd $(BUILD)/deb-source/rdmatrace && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b --no-sign
	$(Q)mv $(BUILD)/deb-source/rdmatrace*_* $(BUILD)/deb
	$(Q)rm -rf $(BUILD)/deb-source
	$(Q)ls $(BUILD)/deb/*.deb

# What is linked to another distribution's libraries would install nowhere, so a host that
# does not itself run on RPM packs the static command.
RPM_STATIC = $(if $(shell rpm -q --quiet rpm 2>/dev/null && echo y),,y)
rpm_work := $(BUILD)/rpm-source
rpm_options = $(if $(RPM_STATIC),--with static) $(if $(BABELTRACE),,--without ctf) \
	$(if $(LIBBPF),,--without bpf) $(if $(PROBES),,--without probes)

# The second make sees what the first step installed.
rpm:
	$(Q)scripts/deps build package
	+$(Q)$(MAKE) rpm-packages

.PHONY: rpm-packages
rpm-packages:
	$(Q)rm -rf $(BUILD)/rpm $(rpm_work)
	$(Q)mkdir -p $(BUILD)/rpm $(rpm_work)/SOURCES
	$(Q)tar -czf $(rpm_work)/SOURCES/rdmatrace-$(VERSION).tar.gz --exclude=__pycache__ \
		--exclude=tools/testing --transform 's,^,rdmatrace-$(VERSION)/,S' \
		$(filter-out $(firstword $(subst /, ,$(BUILD))) build,$(wildcard *))
	$(Q)sed -e 's/@VERSION@/$(VERSION)/g' \
		-e "s/@DATE@/$$(LC_ALL=C date -ud "$$(sed -n 's/^ -- .*>  //p;T;q' debian/changelog)" '+%a %b %d %Y')/" \
		packaging/rdmatrace.spec.in >$(rpm_work)/rdmatrace.spec
	$(Q)env -u MAKEFLAGS -u MAKELEVEL rpmbuild -ba --nodeps --define '_topdir $(abspath $(rpm_work))' \
		$(rpm_options) $(RPMBUILD_FLAGS) $(rpm_work)/rdmatrace.spec
	$(Q)mv $(rpm_work)/RPMS/*/*.rpm $(rpm_work)/SRPMS/*.rpm $(BUILD)/rpm
	$(Q)rm -rf $(rpm_work)
	$(Q)ls $(BUILD)/rpm/*.rpm

check-install:
	$(Q)scripts/deps build lab test package
	$(Q)scripts/lab/prepare
	$(Q)tools/testing/run --install
