# SPDX-License-Identifier: GPL-2.0

PACKAGES += libmicrohttpd

# The assembler includes these, unseen by the compiler's dependency list.
$(O)/export/assets.o: $(wildcard export/page/*)
