/* Two segments at the addresses of layout.h, through the C preprocessor. */
#include "abi/layout.h"

PHDRS {
    text PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = TEXT_START;
    .text : { KEEP(*(.entries)) KEEP(*(.judged)) . = ALIGN(256); *(.text .text.*) } :text
    ASSERT(DEFINED(judged_calls_end) ? judged_calls_end <= OWN_CODE_START : 1, "the judged calls have outgrown their place")
    .rodata : { *(.rodata .rodata.*) } :text
    .windows ALIGN(8) : { windows_start = .; KEEP(*(.windows)) windows_end = .; } :text
    . = DATA_START;
    .data : { KEEP(*(.exported)) *(.data .data.*) *(.got .got.*) } :data
    .bss : { *(.bss .bss.*) *(COMMON) } :data
    ASSERT(. <= AGENT_END, "the agent's data has outgrown its mapping")
    .call_notes 0 (INFO) : { KEEP(*(.call_notes)) }
    /DISCARD/ : { *(.note*) *(.eh_frame*) *(.comment) }
}
