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

  <artifactId>forensics</artifactId>
  <packaging>pom</packaging>
  <description>The two Maven steps of bin/package. It is no module of the build.</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <configuration>
          <artifactItems>
            <artifactItem>
              <groupId>info.picocli</groupId>
              <artifactId>picocli-codegen</artifactId>
              <version>4.7.7</version>
            </artifactItem>
          </artifactItems>
          <stripVersion>true</stripVersion>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.vafer</groupId>
        <artifactId>jdeb</artifactId>
        <version>1.15</version>
        <configuration>
          <deb>${project.build.directory}/forensics.deb</deb>
          <controlDir>${project.basedir}/deb</controlDir>
          <skipPOMs>false</skipPOMs>
          <attach>false</attach>
          <dataSet>
            <data>
              <!-- An archive, unlike a directory, keeps modes and symbolic links. -->
              <type>archive</type>
              <src>${project.build.directory}/root.tar</src>
            </data>
          </dataSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
