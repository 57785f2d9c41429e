/** What the agent puts before a program's own seccomp filters, and its copy of them. */
package dev.forensics.record.filter;
