/**
 * An S3-compatible store, through the AWS SDK. {@code Bucket} is the way in, and the SDK is not loaded until one is
 * opened. Every failure leaves as a {@code StoreException} of one line.
 */
package dev.forensics.store.s3;
