/**
 * The questions that a report asks, one for each way to go wrong: a fault, an abort, a dangling pointer, a deadlock.
 */
package dev.forensics.report.cause;
