/** Where a failure began, in few enough words to tell one bug from another without a replay. */
package dev.forensics.record.crash;
