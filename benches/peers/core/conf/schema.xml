<?xml version="1.0" encoding="UTF-8"?>
<!-- The fields of mailquarry's default schema. LucenePeer.java builds the same. -->
<schema name="mail" version="1.7">
  <uniqueKey>id</uniqueKey>

  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="date" class="solr.DatePointField" sortMissingLast="true"/>
  <!-- The gap is wider than any distance asked for, so no match crosses two values. -->
  <fieldType name="words" class="solr.TextField" positionIncrementGap="100" multiValued="true">
    <analyzer>
      <tokenizer class="WordTokenizerFactory"/>
      <filter name="lowercase"/>
      <filter name="asciiFolding"/>
    </analyzer>
  </fieldType>

  <field name="id" type="string" docValues="false"/>
  <field name="sent" type="date"/>
  <field name="custodian" type="string"/>
  <field name="folder" type="string"/>
  <field name="sender" type="string" stored="false" useDocValuesAsStored="false"/>
  <field name="subject" type="words"/>
  <field name="body" type="words"/>
  <field name="attachment" type="words"/>
  <field name="filename" type="words"/>
  <field name="from" type="words"/>
  <field name="to" type="words"/>
  <field name="cc" type="words"/>
  <field name="bcc" type="words"/>
  <field name="header" type="words" stored="false"/>
</schema>
