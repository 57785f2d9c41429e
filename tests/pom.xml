<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.forensics</groupId>
    <artifactId>forensics-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>forensics-tests</artifactId>
  <description>End-to-end suites, and the rules that span modules.</description>

  <dependencies>
    <dependency>
      <groupId>dev.forensics</groupId>
      <artifactId>forensics-record</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.forensics</groupId>
      <artifactId>forensics-replay</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.forensics</groupId>
      <artifactId>forensics-debug</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.forensics</groupId>
      <artifactId>forensics-report</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.forensics</groupId>
      <artifactId>forensics-cli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-server</artifactId>
      <version>12.1.13</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The same order on every machine. It ends with short classes, so neither fork idles for long. -->
          <runOrder>reversealphabetical</runOrder>
          <environmentVariables>
            <FORENSICS_JAVA_OPTS>${test.jit.flags}</FORENSICS_JAVA_OPTS>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
