# SPDX-License-Identifier: GPL-2.0
#
#   make                 build kprof
#   make O=DIR           put the objects and the program in DIR
#   make SANITIZE=1      build with ASan and UBSan (give it an O= of its own)
#   make WERROR=1        make warnings errors
#   make fuzz            build kprof-fuzz, the dump reader's fuzzer
#
# export/*.mk may add to KPROF_CPPFLAGS, KPROF_LIBS and PACKAGES (names for
# pkg-config), and may add rules that write below $(O).

O ?= .
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

VERSION := $(shell cat ../../VERSION)
PACKAGES := zlib libarchive ncursesw libbpf libdw libelf
SOURCES := main.c $(wildcard lib/*.c model/*.c live/*.c source/*.c view/*.c cmd/*.c export/*.c)
OBJECTS = $(SOURCES:%.c=$(O)/%.o)
FUZZ_OBJECTS = $(O)/fuzz/fuzz.o $(filter-out $(O)/main.o,$(OBJECTS))

KPROF_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote . -iquote $(O)
KPROF_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers
KPROF_LIBS := -lm

ifeq ($(SANITIZE),1)
KPROF_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
endif
ifeq ($(WERROR),1)
KPROF_CFLAGS += -Werror
endif

all: $(O)/kprof
fuzz: $(O)/kprof-fuzz

-include $(wildcard export/*.mk)

ifneq ($(MAKECMDGOALS),clean)
ifneq ($(shell $(PKG_CONFIG) --exists $(PACKAGES) && echo found),found)
$(error kprof needs $(PKG_CONFIG) and the development files of: $(PACKAGES). \
	On Debian, run tools/testing/install-packages tools)
endif
KPROF_CPPFLAGS += $(patsubst -I%,-isystem %,\
	$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES)))
KPROF_LIBS += $(shell $(PKG_CONFIG) --libs $(PACKAGES))
endif

LINK = $(CC) $(KPROF_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KPROF_LIBS) $(LDLIBS)

$(O)/kprof: $(OBJECTS)
	$(LINK)

$(O)/kprof-fuzz: $(FUZZ_OBJECTS)
	$(LINK)

$(O)/main.o: KPROF_CPPFLAGS += -DKPROF_VERSION='"$(VERSION)"'
$(O)/main.o: ../../VERSION

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(KPROF_CPPFLAGS) $(CPPFLAGS) $(KPROF_CFLAGS) $(CFLAGS) \
		-MMD -MP -MF $@.d -c -o $@ $<

clean::
	rm -f $(O)/kprof $(O)/kprof-fuzz $(O)/*.o $(O)/*.o.d $(O)/*/*.o $(O)/*/*.o.d

-include $(OBJECTS:=.d) $(O)/fuzz/fuzz.o.d

.PHONY: all fuzz clean
