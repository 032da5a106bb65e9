SELECT
  COUNT(CASE WHEN ((qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) AND qa_t.`at` <= CAST('2027-01-02 12:00:00' AS DATETIME(6))) THEN 1 END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN 1 END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`id` IS NOT NULL AND qa_t.`s` IS NOT NULL) THEN 1 END END),
  ADDDATE(MAX(CASE WHEN qa_t.`at` <= CAST('2027-01-02 12:00:00' AS DATETIME(6)) THEN qa_t.`at` END), 0),
  ADDDATE(MAX(CASE WHEN qa_t.`day` <= CAST('2027-01-02' AS DATE) THEN qa_t.`day` END), 0),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN ((qa_t.`id` < qa_t.`n`)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (((qa_t.`id` < qa_t.`n`))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN ((qa_t.`zoned` < CAST('2027-01-01 12:00:00' AS DATETIME(6)) - INTERVAL '1 day' AND qa_t.`day` <= CAST('2027-01-01' AS DATE))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (((qa_t.`zoned` < CAST('2027-01-01 12:00:00' AS DATETIME(6)) - INTERVAL '1 day' AND qa_t.`day` <= CAST('2027-01-01' AS DATE)))) THEN 1 END END),
  AVG(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`n` END),
  (COUNT(DISTINCT CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`s` END) FILTER (WHERE CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`ok` END) / COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN 1 END)),
  SUM(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`n` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN 1 END) - COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`id` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`id` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`id` END) - COUNT(DISTINCT CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`id` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`id` IS NOT NULL AND qa_t.`n` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`id` < qa_t.`n`) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN qa_t.`id` = qa_t.`n` THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`id` <= qa_t.`n`) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (0 < qa_t.`id`) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN 0 = qa_t.`id` THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (qa_t.`id` >= 1) OR NOT (qa_t.`id` <= 10)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`id` IN (2, 1)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-02 12:00:00' AS DATETIME(6)) AND qa_t.`at` <= CAST('2027-01-01 12:00:00' AS DATETIME(6))) THEN 1 END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-02 12:00:00' AS DATETIME(6)) AND qa_t.`at` <= CAST('2027-01-01 12:00:00' AS DATETIME(6))) THEN 1 END) - COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-02 12:00:00' AS DATETIME(6)) AND qa_t.`at` <= CAST('2027-01-01 12:00:00' AS DATETIME(6))) THEN qa_t.`id` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`n` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`n` >= 0.50) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`n` < 1000) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN qa_t.`n` = 1000 THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`f` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`f` <= 1.00000000000000006e-01) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`f` IN (1.00000000000000006e-01)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`s` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT ((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin) IN ('b', 'a', 'it''s')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (REGEXP_INSTR((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin), '\\A(?-i:[0-9]+)(?![\\s\\S])') > 0) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (REGEXP_INSTR((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin), '\\A(?-i:[^\\x09-\\x0a\\x0c-\\x0d\\x20@]+@[^\\x09-\\x0a\\x0c-\\x0d\\x20\\.@]+(?:\\.[^\\x09-\\x0a\\x0c-\\x0d\\x20\\.@]+)+)(?![\\s\\S])') > 0) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (COALESCE(qa_t.`s`) IS NULL OR REGEXP_INSTR((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin), '\\A(?-i:[\\x09-\\x0d\\x20\\x85\\xa0  -  -   　]*)(?![\\s\\S])') > 0) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (CHAR_LENGTH((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin)) < 1 OR CHAR_LENGTH((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin)) > 3) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`s` IS NOT NULL AND qa_t.`Odd Name` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT ((CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin) < (CAST(qa_t.`Odd Name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin) = (CAST(qa_t.`Odd Name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (('Odd Name' <> qa_t.`s`)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT ((('Odd Name' <> qa_t.`s`))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`ok` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`ok` IN (TRUE)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`day` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`day` < CAST('2020-01-01' AS DATE) OR qa_t.`day` > CAST('2030-01-01' AS DATE)) THEN 1 END END),
  ADDDATE(MAX(CASE WHEN qa_t.`day` <= CAST('2027-01-02' AS DATE) THEN qa_t.`day` END), 0),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN qa_t.`at` END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`at` < CAST('1970-12-31 00:00:00' AS DATETIME(6)) OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`at` < CAST('2019-12-31 00:00:00' AS DATETIME(6)) OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (qa_t.`at` IS NOT NULL AND qa_t.`zoned` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (qa_t.`at` < qa_t.`zoned`) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN qa_t.`at` = qa_t.`zoned` THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN qa_t.`at` > CAST('2030-01-01 08:00:00' AS DATETIME(6)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`id` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`n` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`f` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`s` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`ok` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`day` IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL) THEN CASE WHEN (NOT (COALESCE(qa_t.`at`) IS NULL OR qa_t.`at` > CAST('2027-01-02 12:00:00' AS DATETIME(6))) AND qa_t.`at` IS NOT NULL) THEN 1 END END)
FROM `qa`.`windowed` AS qa_t;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS SIGNED),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM `qa`.`windowed` AS qa_t
      WHERE
        (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM `qa`.`windowed` AS qa_t
  WHERE
    (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
    AND qa_t.`id` IS NOT NULL
    AND qa_t.`s` IS NOT NULL
  GROUP BY
    qa_t.`id`,
    UNHEX(
      SHA2((
        CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin
      ), 256)
    )
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS SIGNED),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM `qa`.`windowed` AS qa_t
      WHERE
        (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM `qa`.`windowed` AS qa_t
  WHERE
    (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
  GROUP BY
    qa_t.`id`,
    UNHEX(
      SHA2((
        CAST(qa_t.`s` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin
      ), 256)
    )
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM `qa`.`windowed` AS qa_t
      WHERE
        (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM `qa`.`windowed` AS qa_t
WHERE
  (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
  AND qa_t.`id` IS NOT NULL
  AND NOT (
    qa_t.`id` IN (
      SELECT
        qa_p.`id`
      FROM `qa`.`p` AS qa_p
      WHERE
        qa_p.`id` IS NOT NULL
    )
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM `qa`.`windowed` AS qa_t
      WHERE
        (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM `qa`.`windowed` AS qa_t
WHERE
  (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
  AND qa_t.`id` IS NOT NULL
  AND NOT (
    qa_t.`id` IN (
      SELECT
        qa_p.`k`
      FROM `qa`.`p` AS qa_p
      WHERE
        qa_p.`k` IS NOT NULL
    )
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM `qa`.`windowed` AS qa_t
      WHERE
        (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM `qa`.`windowed` AS qa_t
WHERE
  (qa_t.`at` >= CAST('2026-12-29 12:00:00' AS DATETIME(6)) OR COALESCE(qa_t.`at`) IS NULL)
  AND qa_t.`id` IS NOT NULL
  AND NOT (
    qa_t.`id` IN (
      SELECT
        qa_p.`id`
      FROM `qa`.`p` AS qa_p
      WHERE
        qa_p.`id` IS NOT NULL AND ((qa_p.`k` > 0))
    )
  );
SELECT 1 FROM `qa`.`windowed` AS qa_t LIMIT 1;
