/** Writing seccomp filters, and evaluating one for a call of which only some arguments are known. */
package dev.forensics.linux.seccomp;
