/**
 * The kernel's interfaces, with no knowledge of recording. This package has what every module needs: errors, units and
 * safe text.
 */
package dev.forensics.linux;
