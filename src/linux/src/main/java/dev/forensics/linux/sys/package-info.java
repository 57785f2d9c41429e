/** System calls from Java, and the descriptors and native memory that they take. */
package dev.forensics.linux.sys;
