<?xml version="1.0" encoding="UTF-8"?>
<solr>
  <str name="allowPaths">${mail.data}</str>
  <int name="maxBooleanClauses">1000000</int>
</solr>
