# SPDX-License-Identifier: GPL-2.0
#
# Included by the top Makefile.

PREFIX ?= /usr/local
BUILD ?= build
RST2MAN ?= rst2man

PACKAGING := tools/packaging
KP_VERSION := $(shell cat VERSION)

# Whatever PREFIX is, modprobe and DKMS look only here.
MODULES_DIR := $(DESTDIR)/lib/modules
DKMS_DIR := $(DESTDIR)/usr/src/prof_metrics-$(KP_VERSION)

PREFIX_DIR := $(DESTDIR)$(PREFIX)
DATA_DIR := $(PREFIX_DIR)/share/prof_metrics
MAN_DIR := $(PREFIX_DIR)/share/man/man1

MAN_PAGES := $(patsubst Documentation/kprof/%.rst,%.1,\
	$(wildcard Documentation/kprof/kprof*.rst))
DKMS_SOURCES = Kbuild VERSION $(shell find include module -type f \
	\( -name '*.[chS]' ! -name '*.mod.c' ! -name offsets.h -o -name Kbuild \))

PATH := $(PATH):/usr/sbin:/sbin
PUT := install -D -m 644
# $(call fill_in,TEMPLATE,DESTINATION)
fill_in = sed 's|@PREFIX@|$(PREFIX)|g; s|@VERSION@|$(KP_VERSION)|g' $(1) | \
	$(PUT) /dev/stdin '$(2)'
# $(call prune,DIRECTORY): remove it, and those below it, if they are empty.
prune = test ! -d '$(1)' || find '$(1)' -depth -type d -empty -delete

PARTS := module tools headers dkms
.PHONY: install uninstall man install-dkms-sources $(PARTS:%=install-%) $(PARTS:%=uninstall-%)

install: install-module install-tools install-headers ## Install all, below DESTDIR= and PREFIX=

uninstall: uninstall-module uninstall-tools uninstall-headers ## Undo "make install"

# Not modules_install, which would try to sign with a key that a distribution's
# headers lack.
install-module: all
	release=$$(modinfo -F vermagic ./prof_metrics.ko) && release=$${release%% *} && \
	$(PUT) prof_metrics.ko '$(MODULES_DIR)'/$$release/extra/prof_metrics.ko && \
	$(PUT) Module.symvers '$(MODULES_DIR)'/$$release/extra/prof_metrics.symvers \
	$(if $(DESTDIR),,&& depmod $$release)

uninstall-module:
	set -e; for kernel in '$(MODULES_DIR)'/*; do \
		test -e "$$kernel/extra/prof_metrics.ko" || continue; \
		rm -f "$$kernel"/extra/prof_metrics.ko "$$kernel"/extra/prof_metrics.symvers; \
		rmdir --ignore-fail-on-non-empty "$$kernel/extra"; \
		$(if $(DESTDIR),,test ! -e "$$kernel/modules.dep" || depmod "$${kernel##*/}";) \
	done

man: $(MAN_PAGES:%=$(BUILD)/man/%)

$(BUILD)/man/%.1: Documentation/kprof/%.rst
	@command -v $(RST2MAN) >/dev/null || \
		{ echo 'The manual pages need $(RST2MAN), from python3-docutils.' >&2; exit 1; }
	@mkdir -p $(@D)
	$(RST2MAN) --halt=warning $< $@

install-tools: tools man ## Install only kprof, with its manual and its systemd unit
	install -D tools/kprof/kprof '$(PREFIX_DIR)/bin/kprof'
	$(PUT) -t '$(MAN_DIR)' $(MAN_PAGES:%=$(BUILD)/man/%)
	$(PUT) tools/kprof/kprof.bash '$(PREFIX_DIR)/share/bash-completion/completions/kprof'
	$(PUT) $(PACKAGING)/sysusers.conf '$(PREFIX_DIR)/lib/sysusers.d/kprof.conf'
	$(call fill_in,$(PACKAGING)/kprof-serve.service.in,$(PREFIX_DIR)/lib/systemd/system/kprof-serve.service)

uninstall-tools:
	rm -f '$(PREFIX_DIR)/bin/kprof' $(MAN_PAGES:%='$(MAN_DIR)/%') \
		'$(PREFIX_DIR)/share/bash-completion/completions/kprof' \
		'$(PREFIX_DIR)/lib/sysusers.d/kprof.conf' \
		'$(PREFIX_DIR)/lib/systemd/system/kprof-serve.service'

# The header has a directory to itself: a module must not see /usr/include.
install-headers:
	$(PUT) -t '$(PREFIX_DIR)/include/prof_metrics' include/prof_metrics.h
	$(call fill_in,$(PACKAGING)/client.mk.in,$(DATA_DIR)/client.mk)
	$(PUT) $(PACKAGING)/modprobe.conf '$(DATA_DIR)/modprobe.conf'
	$(PUT) -t '$(DATA_DIR)/example' examples/client/prof_example.c
	$(call fill_in,examples/client/Kbuild $(PACKAGING)/example.Kbuild.in,$(DATA_DIR)/example/Kbuild)

uninstall-headers:
	rm -f '$(PREFIX_DIR)/include/prof_metrics/prof_metrics.h' '$(DATA_DIR)/client.mk' \
		'$(DATA_DIR)/modprobe.conf' '$(DATA_DIR)/example/prof_example.c' \
		'$(DATA_DIR)/example/Kbuild'
	$(call prune,$(PREFIX_DIR)/include/prof_metrics)
	$(call prune,$(DATA_DIR))

install-dkms-sources:
	set -e; for file in $(DKMS_SOURCES); do $(PUT) $$file '$(DKMS_DIR)'/$$file; done
	install $(PACKAGING)/dkms-keep-symvers '$(DKMS_DIR)'
	$(call fill_in,$(PACKAGING)/dkms.conf.in,$(DKMS_DIR)/dkms.conf)

install-dkms: install-dkms-sources install-tools install-headers ## Like install, but DKMS rebuilds the module for each new kernel
	$(if $(DESTDIR),,dkms install prof_metrics/$(KP_VERSION))

uninstall-dkms: uninstall-tools uninstall-headers ## Undo "make install-dkms"
	$(if $(DESTDIR),,test -z "$$(dkms status prof_metrics/$(KP_VERSION))" || \
		dkms remove prof_metrics/$(KP_VERSION) --all)
	rm -rf '$(DKMS_DIR)'
