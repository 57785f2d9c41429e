/**
 * C++ under the Itanium ABI, as libstdc++ and libc++ have it. Its frames are native ones, which gdb names. An exception
 * is read from the header that the unwinder gets, and from its type's run-time information.
 */
package dev.forensics.report.language.cxx;
