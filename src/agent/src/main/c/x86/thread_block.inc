/* Where the recording agent keeps registers: GS points at the thread's block. */

.macro SAVE register, offset
    mov %\register, %gs:\offset
.endm
.macro LOAD register, offset
    mov %gs:\offset, %\register
.endm
.macro LOAD_STACK
    mov %gs:THREAD_STACK, %rsp
.endm
