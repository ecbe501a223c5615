<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <dataDir>${mail.data}</dataDir>
  <indexConfig>
    <ramBufferSizeMB>256</ramBufferSizeMB>
  </indexConfig>
  <!-- No update log, and no filter or result cache. The highlighter needs the document cache. -->
  <query>
    <maxBooleanClauses>1000000</maxBooleanClauses>
    <documentCache size="512"/>
    <enableLazyFieldLoading>true</enableLazyFieldLoading>
  </query>
  <requestDispatcher>
    <httpCaching never304="true"/>
  </requestDispatcher>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="defType">edismax</str>
      <str name="qf">subject^2 body attachment filename^1.5 from to^0.7 cc^0.5 bcc^0.5</str>
      <str name="tie">1</str>
      <str name="sow">true</str>
      <str name="rows">20</str>
      <str name="fl">id,sent,subject,from,to,cc,bcc,custodian,folder,filename</str>
      <str name="hl.fl">body,attachment</str>
      <str name="hl.fragsize">240</str>
      <str name="hl.bs.type">WORD</str>
      <str name="facet.limit">20</str>
      <str name="facet.mincount">1</str>
      <str name="indent">false</str>
      <str name="echoParams">none</str>
    </lst>
  </requestHandler>
</config>
