/** The request that a thread was serving, from its inputs, and one line about it for the protocols that are known. */
package dev.forensics.report.request;
