/** {@code forensics demo}: a server that crashes under a private daemon. */
package dev.forensics.cli.demo;
