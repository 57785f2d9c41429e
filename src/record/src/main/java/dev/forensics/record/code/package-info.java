/** Writing traps, jumps and trampolines into a process, and taking them out again. */
package dev.forensics.record.code;
