/**
 * What can be concluded about a value where the process was only observed: the instruction that loaded it, from the code
 * and the state after it; when its memory last differed, from the checkpoints; and the input that holds its bytes. None of
 * it was seen to happen, so each link made here is marked as inferred.
 */
package dev.forensics.report.inference;
