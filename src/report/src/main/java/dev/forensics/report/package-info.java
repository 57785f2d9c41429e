/**
 * Explains a crash by travelling backwards from it. {@link dev.forensics.report.Investigation} chooses the question
 * that fits the crash. An answer is something that the replay was seen to do, or is marked as inferred from what was
 * observed. Where the evidence ends, the report says so.
 *
 * <p>Each package uses only those after it: {@code cause} has the kinds of crash, {@code runtime} all languages,
 * {@code language} each of them, {@code trail} follows a value, {@code inference} stands in for the replay where there is none, {@code scene} is the
 * process at one moment, {@code process} its memory and files, and {@code unwind} makes stacks. {@code request} uses none.
 */
package dev.forensics.report;
