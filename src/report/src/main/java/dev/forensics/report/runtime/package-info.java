/**
 * All languages together: their list, the readers that one process has, and C and C++. Each other runtime has a package
 * under {@code language}.
 */
package dev.forensics.report.runtime;
