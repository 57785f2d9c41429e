/** The processor's features, and a thread's registers in a form that does not depend on the CPU model. */
package dev.forensics.x86.cpu;
