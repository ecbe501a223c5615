<?xml version="1.0" encoding="UTF-8"?>
<!-- What the programs in this folder need; scripts/build-peers compiles them with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>mailquarry</groupId>
  <artifactId>benchmark-peers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- First, so that its newer versions of the libraries that it shares with Solr are taken. -->
    <dependency>
      <groupId>org.apache.tika</groupId>
      <artifactId>tika-core</artifactId>
      <version>3.3.3</version>
    </dependency>
    <dependency>
      <groupId>org.apache.tika</groupId>
      <artifactId>tika-parsers-standard-package</artifactId>
      <version>3.3.3</version>
    </dependency>
    <dependency>
      <groupId>org.apache.solr</groupId>
      <artifactId>solr-core</artifactId>
      <version>9.10.1</version>
    </dependency>
    <!-- The version of Solr's own Jetty. -->
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-servlet</artifactId>
      <version>10.0.26</version>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-server</artifactId>
      <version>10.0.26</version>
    </dependency>
  </dependencies>
</project>
