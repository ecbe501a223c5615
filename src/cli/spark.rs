//! The flags that `index` and `reindex` share for Spark.

use clap::Args;

use super::arguments::name;
use super::output::{plain_text, tell};
use crate::maintain::spark::Spark;

#[derive(Args)]
pub struct SparkFlags {
    /// Index as a Spark job on this master, such as spark://HOST:7077, yarn or local[4]
    #[arg(long, value_name = "MASTER", value_parser = name)]
    spark: Option<String>,
    /// After `--`: options for spark-submit
    #[arg(last = true, requires = "spark", value_name = "SPARK_OPTION")]
    spark_options: Vec<String>,
}

impl SparkFlags {
    pub fn chosen(self) -> Option<Spark> {
        let log: fn(&str) = |line| tell(plain_text(line));
        self.spark.map(|master| Spark { master, options: self.spark_options, log })
    }
}
