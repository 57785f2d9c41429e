/** Plans changes to x86-64 machine code. Everything here is a function over bytes, and touches no process. */
package dev.forensics.x86.code;
