/** How processes come and go: by attach, fork and exec, and by their end, a detach or a damaged arena. */
package dev.forensics.record.process;
