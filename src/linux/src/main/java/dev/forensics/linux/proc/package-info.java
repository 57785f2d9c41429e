/** Other processes as /proc and pidfds show them, and who may trace whom. */
package dev.forensics.linux.proc;
