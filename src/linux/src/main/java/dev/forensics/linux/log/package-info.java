/**
 * The log of every module. Code writes to SLF4J's {@code Logger}, which it gets from {@link
 * dev.forensics.linux.log.Log#of}:
 *
 * <pre>
 * private static final Logger LOG = Log.of(Injector.class);
 * LOG.debug("process {} has {} threads", pid, count);
 * LOG.error("cannot drain process {}: {}", pid, failure.toString(), failure);
 * </pre>
 *
 * <p>Debug is for decisions and changes of state, and trace for what happens many times a second. Every line is escaped,
 * so it may quote a recorded program. The log is silent until a program gives it an output.
 *
 * <p>SLF4J's own {@code LoggerFactory} is left to the libraries: it searches every jar for a provider, which a short
 * command would feel, and in the daemon Quarkus owns it.
 */
package dev.forensics.linux.log;
