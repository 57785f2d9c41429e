/**
 * What a report needs of a language, with one sub-package for each runtime.
 *
 * <p>For a new one, implement {@link dev.forensics.report.language.LanguageRuntime} and add it to the list in {@code
 * LanguageRuntimes}. The memory that a reader sees is untrusted, and may be in the middle of any change: it bounds every
 * walk and length, and marks what it cannot read. It returns the program's text as it is, since the records here bound
 * it and each output escapes it.
 */
package dev.forensics.report.language;
