/** The numbers and names of errors and signals. */
package dev.forensics.linux.abi;
