/** The age format, with X25519 keys. {@code Recipients} encrypts and {@code Identities} decrypts, both as streams. */
package dev.forensics.store.age;
