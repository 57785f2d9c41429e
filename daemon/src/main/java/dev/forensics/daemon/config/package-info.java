/** The YAML file, read into immutable records. {@code ConfigReader} has the keys, their defaults and their limits. */
package dev.forensics.daemon.config;
