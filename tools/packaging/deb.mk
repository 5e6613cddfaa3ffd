# SPDX-License-Identifier: GPL-2.0
#
# Included by the top Makefile. The packages are built in a copy of the
# checkout, with a changelog that is made from VERSION.

DEB_TREE = $(BUILD)/deb/prof-metrics

.PHONY: deb
deb: ## Build the Debian packages, in build/deb/
	@$(NEED) tools deb
	rm -rf '$(BUILD)/deb'
	mkdir -p '$(DEB_TREE)'
	cp -a --parents Makefile Kbuild VERSION README.md Documentation examples include \
		module tools/kprof $(PACKAGING) '$(DEB_TREE)'
	cp -a $(PACKAGING)/debian '$(DEB_TREE)'
	printf '%s\n' 'prof-metrics ($(KP_VERSION)) unstable; urgency=medium' '' \
		'  * Version $(KP_VERSION).' '' \
		" -- $$(sed -n 's/^Maintainer: //p' $(PACKAGING)/debian/control)  $$(date -uR \
			-d @$${SOURCE_DATE_EPOCH:-$$(date +%s)})" >'$(DEB_TREE)/debian/changelog'
	cd '$(DEB_TREE)' && env -u MAKEFLAGS -u BUILD -u DESTDIR -u PREFIX \
		dpkg-buildpackage --build=binary --no-sign
	@ls '$(BUILD)'/deb/*.deb
