/**
 * What reports know of each language: which frames are its runtime's, and why that aborts.
 *
 * <p>For a new language, implement {@link dev.forensics.report.runtime.LanguageRuntime} and list it in {@link
 * dev.forensics.report.runtime.LanguageRuntimes}.
 */
package dev.forensics.report.runtime;
