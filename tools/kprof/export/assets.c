// SPDX-License-Identifier: GPL-2.0
#include "export/assets.h"

#define ASSET(name) ".incbin \"export/page/" name "\"\n"
#define STRING(symbol, assets) ".globl " #symbol "\n" #symbol ":\n" assets ".byte 0\n"

__asm__(".pushsection .rodata\n"
	STRING(html_template, ASSET("page.html"))
	STRING(html_style, ASSET("page.css") ASSET("timeline.css"))
	STRING(html_script, ASSET("format.js") ASSET("tree.js") ASSET("slice.js") ASSET("state.js")
			    ASSET("widgets.js") ASSET("flame.js") ASSET("tables.js")
			    ASSET("relatives.js") ASSET("details.js") ASSET("focus.js")
			    ASSET("wakeups.js") ASSET("timeline.js") ASSET("handovers.js")
			    ASSET("main.js"))
	".popsection");
