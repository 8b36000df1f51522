/* core/base/embed.h - a file of the source tree, as a string in the program.
 * The Makefile names it as a prerequisite of the object.
 */
#pragma once

#define EMBED_FILE(symbol, path) \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path \
		"\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))
